"""First stage: finds the hundred or so products that are worth ranking for a query."""
