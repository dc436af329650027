<!-- An arm of two links in a plane, and a target that two sliders place. -->
<mujoco>
  <option timestep="0.01" gravity="0 0 0"/>
  <default>
    <geom type="capsule" size="0.02" contype="0" conaffinity="0"/>
    <joint damping="0.5" armature="0.02"/>
    <motor ctrllimited="true" ctrlrange="-1 1" gear="2"/>
  </default>
  <worldbody>
    <body>
      <joint name="shoulder"/>
      <geom fromto="0 0 0 0.3 0 0"/>
      <body pos="0.3 0 0">
        <joint name="elbow"/>
        <geom fromto="0 0 0 0.3 0 0"/>
        <site name="hand" pos="0.3 0 0"/>
      </body>
    </body>
    <body>
      <joint type="slide" axis="1 0 0"/>
      <joint type="slide" axis="0 1 0"/>
      <geom type="sphere" rgba="1 0 0 1"/>
      <site name="target"/>
    </body>
  </worldbody>
  <actuator>
    <motor joint="shoulder"/>
    <motor joint="elbow"/>
  </actuator>
  <sensor>
    <framepos name="hand" objtype="site" objname="hand"/>
    <framepos name="target" objtype="site" objname="target"/>
  </sensor>
</mujoco>
