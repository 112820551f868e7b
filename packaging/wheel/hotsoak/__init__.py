"""Starts the hotsoak program that lies in this package. It has no Python interface."""
