"""Words: each language's data, and the rules that read text with it. No input or output happens here."""
