<?xml version="1.0" ?>
<!DOCTYPE coverage SYSTEM "http://cobertura.sourceforge.net/xml/coverage-04.dtd">
<coverage lines-valid="9" lines-covered="8" line-rate="0.8887999999999999" branches-valid="0" branches-covered="0" branch-rate="1" timestamp="4102444800000" complexity="0" version="0.1">
  <sources>
    <source>/builds/shop</source>
  </sources>
  <packages>
    <package name="main" line-rate="0.8887999999999999" branch-rate="1">
      <classes>
        <class name="tax.js" filename="src/tax.js" line-rate="1" branch-rate="1">
          <methods>
            <method name="rate" hits="1" signature="()V">
              <lines>
                <line number="1" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_1)" hits="1" signature="()V">
              <lines>
                <line number="5" hits="1"/>
              </lines>
            </method>
            <method name="(anonymous_2)" hits="0" signature="()V">
              <lines>
                <line number="7" hits="0"/>
              </lines>
            </method>
            <method name="tax" hits="1" signature="()V">
              <lines>
                <line number="9" hits="1"/>
              </lines>
            </method>
          </methods>
          <lines>
            <line number="2" hits="1" branch="false"/>
            <line number="5" hits="1" branch="false"/>
            <line number="7" hits="1" branch="false"/>
            <line number="10" hits="1" branch="false"/>
            <line number="15" hits="1" branch="false"/>
          </lines>
        </class>
        <class name="till.js" filename="src/till.js" line-rate="0.75" branch-rate="1">
          <methods>
            <method name="total" hits="1" signature="()V">
              <lines>
                <line number="3" hits="1"/>
              </lines>
            </method>
            <method name="title" hits="0" signature="()V">
              <lines>
                <line number="7" hits="0"/>
              </lines>
            </method>
          </methods>
          <lines>
            <line number="1" hits="1" branch="false"/>
            <line number="4" hits="1" branch="false"/>
            <line number="8" hits="0" branch="false"/>
            <line number="11" hits="1" branch="false"/>
          </lines>
        </class>
      </classes>
    </package>
  </packages>
</coverage>
