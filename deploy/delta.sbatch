#!/usr/bin/env bash
# Measures every data path on two of NCSA Delta's A100 nodes.
# UNTRIED: this has never run there. Check the partition, the modules and the paths against the
# site's documentation, and submit it from the checkout with `sbatch --account=...`.
#SBATCH --job-name=hotsoak-paths
#SBATCH --partition=gpuA100x4
#SBATCH --nodes=2
#SBATCH --gpus-per-node=4
#SBATCH --exclusive
#SBATCH --mem=0
#SBATCH --time=00:45:00
set -euo pipefail

# Built against the site's MPI and its NVSHMEM with libfabric; see docs/install.md.
export HOTSOAK=${HOTSOAK:-$PWD/build/site/bin/hotsoak}
exec bash deploy/data-paths.sh
