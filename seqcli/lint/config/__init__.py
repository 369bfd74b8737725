"""Settings, and what follows from them: the rules that run and the files that count."""
