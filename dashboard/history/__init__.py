"""What agents did: sessions, their steps and trips, rollups and search."""
