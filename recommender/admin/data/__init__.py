"""What has been recorded: events, ratings, and all that we hold on one customer."""
