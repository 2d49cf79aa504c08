"""The process that gives each job a process of its own, with the frameworks already imported."""
