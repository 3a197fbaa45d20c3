"""What each kind of job computes and stores."""
