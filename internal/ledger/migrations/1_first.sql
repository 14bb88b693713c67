-- docs/ledger.md explains these tables. Each engine fills in the words in braces.

CREATE TABLE state (
  masking {name} NOT NULL, -- the fingerprint of the masking rules
  masked  BIGINT NOT NULL, -- 1 once every row has been masked by them
  writes  BIGINT NOT NULL  -- raised first in each write, which makes replicas take turns
);
INSERT INTO state VALUES ('', 1, 0);

-- An audience is an owner with a list of viewers: all who may see the whole of some applications.
CREATE TABLE audiences (id {id}, digest {name} NOT NULL UNIQUE);
CREATE TABLE audience_members (member {name} NOT NULL, audience BIGINT NOT NULL, PRIMARY KEY (member, audience));

CREATE TABLE attempts (
  id         {id},            -- its start, shifted left by 20 bits, plus a number
  app_id     {name} NOT NULL,
  attempt_id {name} NOT NULL,
  retried    BIGINT NOT NULL, -- 1 if its application has other attempts
  audience   BIGINT NOT NULL,
  gone       BIGINT NOT NULL, -- 1 if its log is
  pending    BIGINT NOT NULL, -- 1 while it waits for its first replay
  incomplete BIGINT NOT NULL, -- 1 if its log lacks some of its work
  owner      {name} NOT NULL,
  name       {name} NOT NULL,
  kind       {name} NOT NULL,
  outcome    {name} NOT NULL,
  ended      BIGINT NOT NULL,
  last_event BIGINT NOT NULL,
  lasting    BIGINT NOT NULL, -- 1 if it lived for more than a day
  duration   BIGINT NOT NULL,
  jobs       BIGINT NOT NULL,
  failures   BIGINT NOT NULL,
  operations BIGINT NOT NULL,
  log        TEXT NOT NULL,   -- JSON: which log it came from, and how far that is recorded
  summary    TEXT NOT NULL,   -- JSON
  findings   TEXT NOT NULL    -- JSON
);
CREATE UNIQUE INDEX attempts_by_key ON attempts (app_id, attempt_id);
CREATE INDEX attempts_with_logs ON attempts (ended, app_id) WHERE gone = 0;
CREATE INDEX attempts_without_logs ON attempts (last_event) WHERE gone = 1;
CREATE INDEX attempts_pending ON attempts (audience) WHERE pending = 1;
CREATE INDEX attempts_incomplete ON attempts (id, last_event, audience) WHERE incomplete = 1;
CREATE INDEX attempts_lasting ON attempts (last_event) WHERE lasting = 1;
-- These have the columns that every list checks, so that counting or walking one reads no row.
CREATE INDEX attempts_by_audience ON attempts (audience, id, retried, last_event);
CREATE INDEX attempts_by_owner ON attempts (owner, id, retried, last_event, audience);
CREATE INDEX attempts_by_kind ON attempts (kind, id, retried, last_event, audience);
CREATE INDEX attempts_by_outcome ON attempts (outcome, id, retried, last_event, audience);
CREATE INDEX attempts_by_name ON attempts (name, id, retried, last_event, audience);
CREATE INDEX attempts_by_duration ON attempts (duration, id, retried, last_event, audience);
CREATE INDEX attempts_by_jobs ON attempts (jobs, id, retried, last_event, audience);
CREATE INDEX attempts_by_failures ON attempts (failures, id, retried, last_event, audience);
CREATE INDEX attempts_by_operations ON attempts (operations, id, retried, last_event, audience);

-- The users of a server, who each see their own work on it.
CREATE TABLE attempt_users (attempt BIGINT NOT NULL, who {name} NOT NULL, PRIMARY KEY (attempt, who));
CREATE INDEX attempt_users_by_user ON attempt_users (who, attempt);

-- A record is an operation, an outermost query outside any operation, or a failure of other work.
CREATE TABLE records (
  id        {id},             -- made from its start, like an attempt's
  attempt   BIGINT NOT NULL,
  identity  BIGINT NOT NULL,  -- a hash of its kind and its tag or id
  replay    BIGINT NOT NULL,  -- the replay that last wrote it
  number    BIGINT NOT NULL,  -- in that replay
  audience  BIGINT NOT NULL,
  who       {name} NOT NULL,
  session   BIGINT NOT NULL,  -- its identity
  kind      {name} NOT NULL,
  outcome   {name} NOT NULL,
  in_fetch  BIGINT NOT NULL,  -- 1 for a spark.sql() command that its fetch stands for
  statement BIGINT NOT NULL,  -- its fingerprint
  failed    BIGINT NOT NULL,  -- when, if it is a failure
  cause     BIGINT NOT NULL,  -- a hash of its group
  body      TEXT NOT NULL,    -- JSON
  texts     TEXT NOT NULL     -- JSON
);
CREATE UNIQUE INDEX records_by_identity ON records (attempt, identity);
CREATE INDEX records_by_attempt ON records (attempt, id);
CREATE INDEX records_by_audience ON records (audience, id);
CREATE INDEX records_by_user ON records (who, id, outcome, in_fetch);
CREATE INDEX records_by_statement ON records (statement, who, id) WHERE statement <> 0;
CREATE INDEX records_running ON records (id) WHERE outcome = 'RUNNING';
CREATE INDEX failures_by_time ON records (failed, id, audience, who, cause) WHERE failed > 0;
CREATE INDEX failures_by_attempt ON records (attempt, failed, id) WHERE failed > 0;
CREATE INDEX failures_by_audience ON records (audience, failed, id) WHERE failed > 0;
CREATE INDEX failures_by_user ON records (who, failed, id) WHERE failed > 0;
CREATE INDEX failures_by_cause ON records (cause, failed, id, audience, who) WHERE failed > 0;

CREATE TABLE sessions (
  id         {id},
  attempt    BIGINT NOT NULL,
  identity   BIGINT NOT NULL, -- a hash of its user and its id
  replay     BIGINT NOT NULL,
  audience   BIGINT NOT NULL,
  who        {name} NOT NULL,
  first_work BIGINT NOT NULL,
  last_work  BIGINT NOT NULL,
  lasting    BIGINT NOT NULL,
  core_time  BIGINT NOT NULL,
  body       TEXT NOT NULL,   -- JSON
  totals     {bytes} NOT NULL
);
CREATE UNIQUE INDEX sessions_by_identity ON sessions (attempt, identity);
CREATE INDEX sessions_by_user ON sessions (who, first_work, last_work, core_time);
CREATE INDEX sessions_by_audience ON sessions (audience, first_work, last_work, core_time);
CREATE INDEX sessions_by_time ON sessions (first_work, last_work, core_time);
CREATE INDEX sessions_lasting ON sessions (last_work) WHERE lasting = 1;
CREATE INDEX sessions_by_core_time ON sessions (core_time, id, first_work, last_work, audience, who);

CREATE TABLE session_hours (
  attempt BIGINT NOT NULL,
  session BIGINT NOT NULL,    -- its identity
  start   BIGINT NOT NULL,
  totals  {bytes} NOT NULL,
  PRIMARY KEY (attempt, session, start)
);

-- What tasks used, to the minute.
CREATE TABLE hours (
  attempt  BIGINT NOT NULL,
  part     BIGINT NOT NULL,   -- 0 for ended tasks, 1 for open ones, -1 for lost ones, else the replay it was kept from
  session  BIGINT NOT NULL,   -- its identity, or 0 for work outside any operation
  start    BIGINT NOT NULL,
  replay   BIGINT NOT NULL,
  audience BIGINT NOT NULL,
  who      {name} NOT NULL,
  body     {bytes} NOT NULL,
  PRIMARY KEY (attempt, part, session, start)
);
CREATE INDEX hours_by_start ON hours (start);

-- Sums of records and hours, for one user in one audience, over an hour or longer.
CREATE TABLE usage_rollups (
  hours    BIGINT NOT NULL,
  start    BIGINT NOT NULL,
  audience BIGINT NOT NULL,
  who      {name} NOT NULL,
  untagged BIGINT NOT NULL,
  body     {bytes} NOT NULL,
  PRIMARY KEY (hours, start, audience, who, untagged)
);
CREATE TABLE failure_rollups (
  hours    BIGINT NOT NULL,
  start    BIGINT NOT NULL,
  audience BIGINT NOT NULL,
  who      {name} NOT NULL,
  body     {bytes} NOT NULL,
  PRIMARY KEY (hours, start, audience, who)
);

CREATE TABLE forgotten (digest {name} PRIMARY KEY); -- of an application's id

CREATE TABLE replicas (id {id}, seen BIGINT NOT NULL);
CREATE TABLE leases (
  app_id     {name} NOT NULL,
  attempt_id {name} NOT NULL,
  holder     BIGINT NOT NULL,
  PRIMARY KEY (app_id, attempt_id)
);

{index of attempts};
{index of records};
{index of sessions};
