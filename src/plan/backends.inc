// One line for each plugin that `--backend` can put in the place of a device's own.
BACKEND(torch)
