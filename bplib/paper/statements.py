def broken_statements(root: object) -> list[str]:
    return []
