"""Learning within the user's own rules and limits. docs/steering.md says what users get.

`start`, `first` and the editor are one mechanism. Each makes a `sketch`, the top of a tree, and the
`steerer` grows below its leaves. The kernels already avoid most splits that go against the user's
`wishes`. Then `splitting` goes over each grown split with the true rows, and takes its cut from
`rounding` if that is asked for. Last, `monotone` puts the finished leaves' answers in order.
"""
