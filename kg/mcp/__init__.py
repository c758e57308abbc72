"""The MCP door: transports, authentication, tool declarations and the shapes of their results."""
