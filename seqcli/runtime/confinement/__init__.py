"""Have the operating system keep a process, and all that it starts, from changing anything outside its folders.

The parent makes a `policy.Policy` and runs a `supervisor.Supervisor`. The child uses `walls.Walls`.
"""
