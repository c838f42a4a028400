"""Files on disks and in buckets: finding them, writing them whole, and remembering which have been read."""
