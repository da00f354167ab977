"""Follow every value of a program, and let whatever is not understood escape.

This is an inclusion-based points-to analysis, as Andersen's, that builds the call graph while it solves. A function's
calls are not told apart, and an object's fields are kept by its class. A server's answer is taken where there is one.

It is sound in this sense: if a function is called, then either the call's site has it as a target, or the site is open
under the function's name, or the function has escaped. docs/coverage.md lists what is assumed on the way.

`solver.solve` runs the phases:

1. Names and classes (`names`, `classes`, `overrides`): what imports, types and bases mean. No value is needed.
2. Constrain (`constraints`): each file's terms become variables of the `network`, and flows between them.
3. Solve: values spread until nothing changes. On the way they are called (`calls`, `library`), read and stored
   (`members`, `stores`, `boxes`, `lookups`, `protocols`), and escape (`outside`, `held`).
4. Doubt: what is still empty is unknown, and lookups whose result is used reach what they may. Then solve again.

Nothing here knows a language or does I/O. A language is a subclass of `program.Program`, and a library is data.
"""
