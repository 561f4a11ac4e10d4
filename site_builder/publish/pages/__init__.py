"""The site as {path: content}. Nothing here depends on a site builder."""
