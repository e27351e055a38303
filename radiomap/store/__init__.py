"""The database: schema, connections, imports, snapshots and the model registry."""
