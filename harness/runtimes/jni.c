// SPDX-License-Identifier: GPL-2.0
/* The native method of Jni.java. */
#include <jni.h>

#include "spin.h"

static noinline jlong c_inner(JNIEnv *env, jclass class, jlong x, jint rounds)
{
	static jmethodID callback;

	if (!callback)
		callback = (*env)->GetStaticMethodID(env, class, "callback", "(JI)J");
	return (*env)->CallStaticLongMethod(env, class, callback, spin(x, rounds), rounds) + 1;
}

jlong Java_Jni_enter(JNIEnv *env, jclass class, jlong x, jint rounds)
{
	return c_inner(env, class, x, rounds) + 1;
}
