"""What workers observe, and how it binds to a docstring's symbols. The parent and the workers share it."""
