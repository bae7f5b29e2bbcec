"""OTLP ingest: spans are stored on arrival, and judged in shadow once their trace settles."""
