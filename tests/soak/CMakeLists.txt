# The whole system on one thread, under seeded faults.
