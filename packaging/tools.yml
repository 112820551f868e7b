# What makes the packages: the lines of one tag.
dependencies:
  - python=3.13  # [wheel]
  - wheel=0  # [wheel]
  - rpm-tools=4.20  # [rpm]
  - xz=5.8  # [xz]
