- id: lsp-indexer
  name: lsp-indexer review
  description: Refuse a commit that leaves callers of a removed or changed function behind.
  entry: lsp-indexer review --staged --update
  args: [--fail-on-broken-callers]
  language: python
  pass_filenames: false
  always_run: true
  require_serial: true
- id: lsp-indexer-check
  name: lsp-indexer check
  description: Refuse a commit that adds a chain of calls which the project's rules forbid.
  entry: lsp-indexer check --staged --update
  args: []
  language: python
  pass_filenames: false
  always_run: true
  require_serial: true
