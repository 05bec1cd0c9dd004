"""The op table's namespaces, one module each, with generated stubs beside them."""
