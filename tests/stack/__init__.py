"""Strict loopback stand-ins for every outside service, which the real SDKs talk to."""
