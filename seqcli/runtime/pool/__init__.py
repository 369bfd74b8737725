"""The parent's side: starting workers, giving them tasks, and keeping the clock."""
