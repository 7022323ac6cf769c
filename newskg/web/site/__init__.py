"""The reading site, and the base template and style sheet that every page shares."""
