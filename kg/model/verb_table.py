"""Each verb's domain and range. Generated from `shapes/` by `scripts/generate.py`; do not edit."""

VERB_TABLE = {
    "calls": ("symbol file module", "symbol file module"),
    "depends_on": ("file module", "referent"),
    "executes": ("referent file", "file"),
    "implements": ("symbol file module", "symbol referent file"),
    "imports": ("file module", "module file"),
    "imports_standard": ("file", "referent"),
    "includes": ("file", "file"),
    "mentions": ("symbol file", "symbol"),
    "owned_by": ("symbol file module referent", "referent symbol"),
    "provides": ("file module", "symbol"),
    "reads": ("referent file symbol", "file referent"),
    "realizes": ("symbol file module", "referent"),
    "references": ("file", "file"),
    "tests": ("symbol file", "symbol file"),
    "uses": ("symbol file module", "symbol module referent file"),
    "writes": ("symbol file referent", "file referent"),
}

# Each verb's inverse, and all the groups that it is in.
HIERARCHY = {
    "calls": ("calledBy", "codeDependency dependency relation"),
    "depends_on": ("dependedOnBy", "dependency relation"),
    "executes": ("executedBy", "dependency relation"),
    "implements": ("implementedBy", "codeDependency dependency relation"),
    "imports": ("importedBy", "codeDependency dependency relation"),
    "imports_standard": ("standardImportedBy", "relation"),
    "includes": ("includedBy", "codeDependency dependency relation"),
    "mentions": ("mentionedBy", "codeDependency dependency relation"),
    "owned_by": ("owns", "relation"),
    "provides": ("providedBy", "relation"),
    "reads": ("readBy", "dataAccess dependency relation"),
    "realizes": ("realizedBy", "relation"),
    "references": ("referencedBy", "dependency relation"),
    "tests": ("testedBy", "relation"),
    "uses": ("usedBy", "codeDependency dependency relation"),
    "writes": ("writtenBy", "dataAccess dependency relation"),
}

# Terms of the ontology that an added one could be mistaken for.
RESERVED_TERMS = """
    Claim
    Commit
    Contradiction
    Correction
    DeadEnd
    Decision
    Entity
    Evidence
    Fact
    File
    FileChange
    InstructionSource
    InstructionVersion
    Module
    Mutation
    Note
    Premises
    Record
    Referent
    ReportedAction
    ReportedOutcome
    Rule
    Scan
    Status
    Suspect
    Symbol
    Task
    TestRun
    Thought
    Verb
    about
    agentProposal
    anchorSource
    applicabilityCondition
    applicablePath
    artifactStateId
    artifactStateLabel
    assignee
    attemptedChange
    author
    authorityModelId
    brokenAtEvent
    brokenRule
    calledBy
    chain
    changedAt
    changedFile
    changedPath
    clusterId
    codeDependency
    comesWith
    committedAt
    contextOmitted
    contextSource
    contradicted
    contradicts
    correctText
    dataAccess
    deadEndKind
    deadEndStatus
    decisionType
    declared
    declaredRole
    dependedOnBy
    dependency
    detail
    distinctionPatternId
    domainKind
    duringTask
    eventType
    evidence
    evidenceKind
    exclusionRule
    exclusionScope
    executedBy
    failingTest
    failureClass
    falsifyingEvidence
    filePath
    fingerprint
    fingerprintBefore
    fix
    fixSubject
    flagged
    form
    gitUser
    gone
    green
    history
    humanCorrection
    hypothesis
    id
    implementedBy
    importedBy
    inPackage
    includedBy
    incorrectText
    instructionName
    instructionPath
    isAbsent
    isInformal
    isLocal
    isVersion
    keyId
    lazyImport
    learned
    line
    live
    location
    mark
    member
    memberPattern
    mentionedBy
    mergedInto
    merkleRoot
    message
    moveReason
    name
    namedEntity
    nextSearchHint
    normativeConfidence
    objectClass
    observedConfidence
    observedOutcome
    ofTask
    open
    owns
    pathHashes
    pin
    polarity
    premiseSets
    premiseTexts
    previousVersion
    priority
    project
    proofPatternId
    providedBy
    publicName
    rangeKind
    readBy
    realizedBy
    reasoning
    recordVersion
    ref
    referencedBy
    relation
    reopeningCriteria
    reportedDetail
    reportedFailure
    reportedPass
    repositoryId
    resolution
    restsOn
    routeFamilyId
    routeId
    ruleKind
    ruleName
    ruleParams
    rulePredicate
    runner
    scope
    sealedThought
    seenAs
    sessionId
    severity
    shippedIn
    shipsPackage
    sourceClass
    sourceName
    sourceRefs
    stale
    standardImportedBy
    statedAt
    statedConfidence
    status
    strongSource
    stub
    subjectClass
    succeeded
    surface
    taskPath
    taskState
    testedBy
    testedCommit
    testsFailed
    testsFlaky
    testsPassed
    testsSkipped
    text
    textHash
    thoughtType
    title
    toolName
    trailPosition
    treeHash
    typeOnly
    unexplainedAnchor
    unverified
    useLine
    usedBy
    validated
    version
    wasNoticed
    weight
    withdrawn
    witnessed
    writtenBy
"""
