"""Runs the model's Python where it can do no harm.

    the bot                           the sandbox
    folder --> remote --> Lambda --> runner --> executor --> interpreter --fork--> script
           `-> local ----------------------------^                    with `confinement`

The sandbox function's bundle holds only the modules on the right and `protocol`, so those import
nothing else from `src`.
"""
