"""Second stage: turns the features of the candidates into scores, with numpy alone."""
