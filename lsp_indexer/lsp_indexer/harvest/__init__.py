"""What to ask the language servers, what is remembered of their answers, and what an edit invalidates."""
