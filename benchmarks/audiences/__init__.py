"""How good audiences are on real shops, and how fast on a large synthetic one."""
