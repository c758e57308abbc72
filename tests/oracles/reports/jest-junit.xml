<?xml version="1.0" encoding="UTF-8"?>
<testsuites name="jest tests" tests="2" failures="0" errors="0" time="0.792">
  <testsuite name="till" errors="0" failures="0" skipped="1" timestamp="2026-12-25T06:20:59" time="0.605" tests="2">
    <testcase classname="till adds the tax" name="till adds the tax" time="0.024">
    </testcase>
    <testcase classname="till has a title" name="till has a title" time="0">
      <skipped/>
    </testcase>
  </testsuite>
</testsuites>