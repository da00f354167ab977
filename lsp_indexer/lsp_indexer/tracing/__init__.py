"""Run the user's tests, and record what each enters."""
