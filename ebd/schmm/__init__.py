"""The semi-continuous HMM (SCHMM) system of Larcher, Bonastre and Mason: `system=paper`."""
