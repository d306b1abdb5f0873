"""Google Search Console's data: its exports, its stored rows and their reads."""
