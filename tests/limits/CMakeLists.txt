# Each limit at it and past it, floods, and steady churn.
