"""Jobs: readings that go on after their request has ended, and after a restart."""
