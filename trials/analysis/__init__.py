"""A trial's statistical answers. docs/analysis.md says what each one means."""
