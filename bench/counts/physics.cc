#include <cstdio>

#include "box2d/box2d.h"

int main()
{
	b2World world(b2Vec2(0, -10));
	b2BodyDef body;
	b2PolygonShape ground, box;
	b2CircleShape ball;
	b2RevoluteJointDef hinge;
	b2Body *bodies[4];

	ground.SetAsBox(20, 1);
	box.SetAsBox(0.5f, 0.5f);
	ball.m_radius = 0.5f;
	world.CreateBody(&body)->CreateFixture(&ground, 0);
	body.type = b2_dynamicBody;
	for (int i = 0; i < 4; i++) {
		body.position.Set(0.1f * i, 1.6f + 1.05f * i);
		bodies[i] = world.CreateBody(&body);
		bodies[i]->CreateFixture(i % 3 == 2 ? static_cast<b2Shape *>(&ball) : &box, 1);
	}
	hinge.Initialize(bodies[2], bodies[3], bodies[2]->GetPosition());
	world.CreateJoint(&hinge);
	for (int step = 0; step < 20; step++)
		world.Step(1.0f / 60, 3, 2);
	printf("%f\n", bodies[3]->GetPosition().y);
	world.DestroyBody(bodies[3]);
}
