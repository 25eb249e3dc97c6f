"""The command line, which alone prints and exits."""
