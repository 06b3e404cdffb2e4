"""File formats: input timelines, output results, and the schemas of stored records."""
