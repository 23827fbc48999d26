"""From state to rows. Every view masks what it shows with the Masker that it is given."""
