#!/usr/bin/env python3
import os
import sys
from pathlib import Path

os.execv(Path(__file__).resolve().with_name("hotsoak"), ["torch-hammer", *sys.argv[1:]])
