"""What people do, through the pages and the API alike. Each is checked, locked and audited here."""
