"""What an agent is given: the brief, and answers for a prompt, a tool call or an error."""
