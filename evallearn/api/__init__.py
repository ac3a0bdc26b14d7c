"""The public API, with a module for each thing that users do, as `cli` has.

Import its names from `evallearn`, which reads these modules' imports. Every release keeps them.
"""
