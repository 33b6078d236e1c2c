"""Videos played to an engine or a server, and questions asked as their times pass."""
