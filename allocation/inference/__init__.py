"""What a trial has shown: intervals, chances, tests and stopping rules."""
