"""Arrays in, arrays out: masked l1 coding and maximum entropy fitting."""
