"""The pages. They only show things; their forms send each change to the JSON API."""
